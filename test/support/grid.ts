const STRIDE = process.env.TEST_EVERY_PAIR ? 1 : 4;

/**
 * The columns to try in one row of a grid of scenarios: all with `TEST_EVERY_PAIR` set, as in `.ci/run`, and otherwise
 * every fourth, shifted by one from row to row.
 */
export const columnsFor = (row, columns) => columns.filter((_, column) => (row + column) % STRIDE === 0);
