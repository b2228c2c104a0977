/** The files that ship with this package. */
import { fileURLToPath } from "node:url";

/** Each bundle in dist/ is two levels below the package, as this file is. */
export const packageFile = (path: string): string => fileURLToPath(new URL(`../../${path}`, import.meta.url));
