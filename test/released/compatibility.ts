/** Compares two modules by their types. Assignability would not do: a union of events may grow, and stay compatible. */
import ts from "@typescript/typescript6";

const OPTIONS = {
	strict: true,
	target: ts.ScriptTarget.ES2024,
	module: ts.ModuleKind.NodeNext,
	lib: ["lib.esnext.d.ts", "lib.dom.d.ts"],
	types: [],
	allowImportingTsExtensions: true,
	noEmit: true,
};

const membersOf = (type) => (type.isUnion() ? type.types : [type]);
const isOptional = (symbol) => (symbol.flags & ts.SymbolFlags.Optional) !== 0;
const isUndefined = (type) => (type.flags & ts.TypeFlags.Undefined) !== 0;
const opposite = (isInput) => (isInput === undefined ? undefined : !isInput);
const isObject = (type) => (type.flags & ts.TypeFlags.StructuredType) !== 0;
const isForeign = ({ symbol, objectFlags }) =>
	!(objectFlags & ts.ObjectFlags.Mapped) &&
	symbol?.declarations?.[0].getSourceFile().fileName.includes("/node_modules/");
const fieldsOf = (type) => type.getProperties().filter(({ name }) => !name.startsWith("#"));

/**
 * Returns the function that lists what a program written against one of the `files` would miss in another.
 * Exports, members of unions, fields of results and optional inputs may be added. Nothing may go or change.
 */
export function comparing(files) {
	const program = ts.createProgram(files, OPTIONS);
	const checker = program.getTypeChecker();

	/**
	 * `isInput`: the program hands such a value in. Of a type alone that is undefined: the functions that take it tell.
	 * `open` holds the pairs that are being compared further up.
	 */
	function compare(path, was, now, isInput, open = []) {
		if (was === now || was.flags & ts.TypeFlags.Instantiable) return [];
		if (open.some((pair) => pair.was === was && pair.now === now)) return [];
		const inner = (step, a, b, input = isInput) => compare(path + step, a, b, input, [...open, { was, now }]);
		const changed = () => [`${path} was ${checker.typeToString(was)}, and is ${checker.typeToString(now)}`];

		if (was.isUnion() || now.isUnion()) {
			if (isInput === false && membersOf(now).some(isUndefined) && !membersOf(was).some(isUndefined)) return changed();
			const closest = (member) => membersOf(now).map((other) => inner("", member, other));
			return membersOf(was).flatMap((member) => closest(member).sort((a, b) => a.length - b.length)[0]);
		}
		if (checker.isArrayLikeType(was) && checker.isArrayLikeType(now)) {
			return inner("[]", was.getNumberIndexType(), now.getNumberIndexType());
		}
		if (!isObject(was) || !isObject(now) || isForeign(was)) {
			const isWider = isInput !== false && checker.isTypeAssignableTo(was, now);
			return isWider || (!isInput && checker.isTypeAssignableTo(now, was)) ? [] : changed();
		}
		return [...compareFields(path, was, now, isInput, inner), ...compareCalls(path, was, now, isInput, inner)];
	}

	function compareFields(path, was, now, isInput, inner) {
		const needed = fieldsOf(now).filter((field) => !isOptional(field) && !was.getProperty(field.name));
		return [
			...(isInput && !was.isClass() ? needed.map(({ name }) => `${path}.${name} is new and required`) : []),
			...fieldsOf(was).flatMap((field) => {
				const kept = now.getProperty(field.name);
				if (!kept) return [`${path}.${field.name} is gone`];
				const types = [field, kept].map((symbol) => checker.getTypeOfSymbol(symbol));
				return inner(`.${field.name}`, ...types, isInput && was.isClass() ? false : isInput);
			}),
		];
	}

	function compareCalls(path, was, now, isInput, inner) {
		const signatures = (type) => [...type.getCallSignatures(), ...type.getConstructSignatures()];
		return signatures(was).flatMap((call, index) => {
			const kept = signatures(now)[index];
			if (!kept) return [`${path} cannot be called`];
			if (!isInput && kept.minArgumentCount > call.minArgumentCount) return [`${path} needs more arguments`];
			const parameters = call.parameters.flatMap(({ name }, at) =>
				inner(`(${name})`, call.getTypeParameterAtPosition(at), kept.getTypeParameterAtPosition(at), opposite(isInput)),
			);
			if (kept.parameters.length < call.parameters.length) return [`${path} takes fewer arguments`];
			return [...parameters, ...inner("()", call.getReturnType(), kept.getReturnType())];
		});
	}

	/** Its exported types and values. A name may be both. */
	function exportsOf(file) {
		const found = new Map();
		for (const exported of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))) {
			const symbol = exported.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(exported) : exported;
			if (symbol.flags & ts.SymbolFlags.Value) found.set(exported.name, checker.getTypeOfSymbol(symbol));
			if (symbol.flags & ts.SymbolFlags.Type)
				found.set(`type ${exported.name}`, checker.getDeclaredTypeOfSymbol(symbol));
		}
		return found;
	}

	return (before, after) => {
		const now = exportsOf(after);
		const breaks = [...exportsOf(before)].flatMap(([name, type]) =>
			now.has(name)
				? compare(name, type, now.get(name), name.startsWith("type ") ? undefined : false)
				: [`${name} is gone`],
		);
		return [...new Set(breaks)];
	};
}
