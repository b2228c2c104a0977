/** The statechart, the decision tables and the policy, for use outside Pi. All of it loads with xstate alone. */
export * from "./machine/index.ts";
export * from "./policy/index.ts";
