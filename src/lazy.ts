let previous: Promise<unknown> = Promise.resolve();

/**
 * Puts off an `import()` until its first use, so that it adds nothing to Pi's start.
 *
 * Pi's loader hands out a module that is still loading as if it were ready. So each import is made once, and only
 * after the one before it has ended, since two modules may share a third. A module must therefore not await one of
 * these while it loads.
 */
export function lazy<Module>(load: () => Promise<Module>): () => Promise<Module> {
	let loading: Promise<Module> | undefined;
	return () => {
		if (!loading) {
			loading = previous.then(load, load);
			previous = loading;
		}
		return loading;
	};
}
