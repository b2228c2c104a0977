/** The last look at what a summary or a fold would keep and lose. */
import type { Changes } from "./observation.ts";
import type { Scene } from "./scene.ts";
import type { Forecast, SessionState } from "./state.ts";

/** A forecast reads the whole context, so it serves until the context has grown by this factor or a new run starts. */
const FORECAST_LASTS = 1.04;

export function recentForecast(
	{ state }: Scene,
	move: keyof SessionState["forecasts"],
	size: number,
): Forecast | undefined {
	const last = state.forecasts[move];
	return last?.runs === state.activity.runs && size >= last.size && size < last.size * FORECAST_LASTS
		? last
		: undefined;
}

export function forecasting(
	{ state }: Scene,
	move: keyof SessionState["forecasts"],
	size: number,
	made: Forecast,
): Changes {
	return { forecasts: { ...state.forecasts, [move]: { ...made, size, runs: state.activity.runs } } };
}
