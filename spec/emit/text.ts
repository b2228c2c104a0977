export const NOTICE = "Generated from spec/ by `npm run generate`. Do not edit.";

export const capitalize = (name: string): string => name.charAt(0).toUpperCase() + name.slice(1);

export const lines = (...parts: (string | string[])[]): string => `${parts.flat().join("\n")}\n`;
