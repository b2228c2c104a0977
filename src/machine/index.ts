export * from "./decisions.generated.ts";
export { machine } from "./machine.ts";
export { MAX_FAILURES } from "./parts.ts";
export * from "./record.ts";
export * from "./step.ts";
export * from "./vocabulary.generated.ts";
