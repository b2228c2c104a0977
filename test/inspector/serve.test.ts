import { once } from "node:events";
import { get } from "node:http";
import { describe, expect, it, onTestFinished } from "vitest";
import { serveInspector } from "../../src/inspector/index.ts";
import { liveSource, story } from "./fixtures.ts";

async function serve(source = liveSource(story())) {
	const inspector = await serveInspector(source);
	onTestFinished(inspector.close);
	return inspector;
}

describe("serveInspector", () => {
	it("answers only at its own address, under its own host name", async () => {
		const { url } = await serve();
		expect(url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/[\w-]{32}\/$/);
		expect(await (await fetch(url)).text()).toContain('"title":"running"');
		expect((await fetch(new URL("/", url))).status).toBe(404);
		expect((await fetch(new URL("/events", url))).status).toBe(404);
		expect((await fetch(url, { method: "POST" })).status).toBe(405);
		const [response] = await once(get(url, { headers: { host: "other.test" } }), "response");
		expect(response.resume().statusCode).toBe(403);
	});

	it("streams what there is, what follows and the end, then lets go of the session", async () => {
		const [first, second] = story();
		const source = liveSource([first]);
		const { url, close } = await serve(source);
		const response = await fetch(`${url}events`);
		source.add(second);
		await close();
		expect((await response.text()).match(/^event: .*/gm)).toEqual(["event: snapshot", "event: record", "event: end"]);
		expect(source.listeners.size).toBe(0);
	});

	it("answers an error of the session's with 500 instead of throwing it", async () => {
		const { url } = await serve({ ...liveSource([]), records: () => JSON.parse("{") });
		expect((await fetch(`${url}events`)).status).toBe(500);
	});
});
