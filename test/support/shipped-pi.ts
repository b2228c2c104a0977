/**
 * Runs first in each test process, and makes Pi's package name mean the build that the `pi` executable runs. Its loader
 * hands an extension other modules than the SDK's build does, and takes half the time.
 */
import { registerHooks } from "node:module";

const PI = "@earendil-works/pi-coding-agent";
const url = new URL("bundle/index.js", import.meta.resolve(PI)).href;

registerHooks({
	resolve: (specifier, context, next) => (specifier === PI ? { url, shortCircuit: true } : next(specifier, context)),
});
