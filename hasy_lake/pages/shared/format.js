// Numbers as the pages write them.

const grouped = new Intl.NumberFormat("en-US");

export const number = (value) => grouped.format(value);

/** Write a count with its noun: `1 row`, `2,048 rows`. */
export const counted = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;

export const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;
