/** The inspector in the browser. `npm run generate` bundles it into client.generated.js. */
import { type PageData, type PageRecord, STREAM_PATH, type StreamEvents } from "../page-data.ts";
import type { Axis } from "./chart.ts";
import { element, fill, find, visible } from "./dom.ts";
import { type Filter, isStep } from "./moments.ts";
import { explainStates } from "./statechart.ts";
import { View } from "./view.ts";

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
const FILTER_BY_KEY: Record<string, Filter> = { n: "notable", m: "misses", f: "fallbacks", a: "all" };
const AXIS_BY_KEY: Record<string, Axis> = { t: "time", s: "step" };

const STATUSES = {
	live: "live",
	ended: "The session was closed or reloaded. For a new page, run /thermos inspect in Pi.",
	disconnected: "Pi does not answer. If it has ended, run /thermos inspect in the next one.",
};

/** The picker needs these to choose a session, and the detail to scroll. All other keys work everywhere. */
function isOwnKey({ key, target }: KeyboardEvent): boolean {
	if (target === find("#session")) return key === "ArrowUp" || key === "ArrowDown";
	return target instanceof Element && target.matches("#detail, summary") && /(Up|Down|Home|End)$/.test(key);
}

function handleKey(view: View, event: KeyboardEvent): void {
	const { key, altKey, ctrlKey, metaKey } = event;
	if (altKey || ctrlKey || metaKey || isOwnKey(event)) return;
	const [rows, filter, axis] = [ROWS_BY_KEY[key], FILTER_BY_KEY[key], AXIS_BY_KEY[key]];
	if (rows) view.moveBy(rows);
	else if (filter) view.setFilter(filter);
	else if (axis) view.setAxis(axis);
	else return;
	event.preventDefault();
}

function followStream(view: View): void {
	const stream = new EventSource(STREAM_PATH);
	const tell = (status: keyof typeof STATUSES): void => fill(find("#live"), element("span", status, STATUSES[status]));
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

const page: PageData = JSON.parse(find("#data").textContent);
const { title, records, live } = page;
document.title = `${visible(title)} · pi-thermos`;
fill(find("#title"), title);
// A session that the log does not know has no steps.
find("#machine").hidden = !live && !records.some(isStep);
explainStates();

const view = new View(page);
view.load(records);
document.addEventListener("keydown", (event) => handleKey(view, event));
if (live) followStream(view);
