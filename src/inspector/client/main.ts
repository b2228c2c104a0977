/** The inspector in the browser. `npm run generate` bundles it into client.generated.js. */
import { type PageData, type PageRecord, STREAM_PATH, type StreamEvents } from "../page-data.ts";
import { element, fill, find, visible } from "./dom.ts";
import { type Filter, isStep } from "./moments.ts";
import { check, View } from "./view.ts";

const PAGE_ROWS = 10;
/** Records come in bursts, which are drawn once. */
const REDRAW_MS = 100;

const ROWS_BY_KEY: Record<string, number> = {
	ArrowLeft: -1,
	ArrowUp: -1,
	k: -1,
	ArrowRight: 1,
	ArrowDown: 1,
	j: 1,
	PageUp: -PAGE_ROWS,
	PageDown: PAGE_ROWS,
	Home: -Infinity,
	End: Infinity,
};
const FILTER_BY_KEY: Record<string, Filter> = { n: "notable", a: "all", f: "fallbacks" };

function handleKey(view: View, event: KeyboardEvent): void {
	const { key, target, altKey, ctrlKey, metaKey } = event;
	if (altKey || ctrlKey || metaKey || target instanceof HTMLSelectElement) return;
	const [rows, filter] = [ROWS_BY_KEY[key], FILTER_BY_KEY[key]];
	if (rows) {
		event.preventDefault();
		view.moveBy(rows);
	} else if (filter) {
		check("filter", filter);
		view.applyFilter();
	}
}

function followStream(view: View): void {
	const stream = new EventSource(STREAM_PATH);
	const tell = (status: string): void => fill(find("#live"), element("span", status, status));
	const on = <Name extends keyof StreamEvents>(name: Name, handle: (data: StreamEvents[Name]) => void): void =>
		stream.addEventListener(name, ({ data }) => handle(JSON.parse(data)));

	let records: PageRecord[] = [];
	let redrawBooked = false;
	on("snapshot", (all) => {
		records = [...all];
		view.load(records);
		tell("live");
	});
	on("record", (record) => {
		records.push(record);
		if (redrawBooked) return;
		redrawBooked = true;
		setTimeout(() => {
			redrawBooked = false;
			view.load(records);
		}, REDRAW_MS);
	});
	on("end", () => {
		stream.close();
		tell("ended");
	});
	stream.addEventListener("error", () => tell("disconnected"));
}

const { title, records, notices = [], live }: PageData = JSON.parse(find("#data").textContent);
document.title = `${visible(title)} · pi-thermos`;
fill(find("#title"), title);
fill(find("#notices"), ...notices.map((notice) => element("p", "", notice)));

if (!live) {
	// A counterexample has no evidence and no clock, and each of its steps matters. A bare session has no steps.
	const hasEvidence = records.some(({ model }) => model !== undefined);
	const hasSteps = records.some(isStep);
	if (!hasEvidence || !hasSteps) check("filter", "all");
	if (!hasEvidence) check("axis", "step");
	find("#statechart").hidden = !hasSteps;
}

const view = new View();
view.load(records);
document.addEventListener("keydown", (event) => handleKey(view, event));
if (live) followStream(view);
