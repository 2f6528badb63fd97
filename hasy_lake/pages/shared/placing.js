// Choosing where a map's images and names go.

const SLOTS = 1 << 19;
const NAME_GRID = 40;

/** Choose points from `indices`, the last first, of which no two lie within a square of side `gap` of each other. */
export function spreadOut({ x, y }, indices, gap) {
  // Each cell of a grid holds at most one chosen point. Two cells that share a slot cost one image, which is harmless.
  const taken = new Int32Array(SLOTS).fill(-1);
  const slot = (column, row) => (Math.imul(column, 92837111) ^ Math.imul(row, 689287499)) & (SLOTS - 1);
  const chosen = [];
  for (let place = indices.length - 1; place >= 0; place--) {
    const point = indices[place];
    const column = Math.floor(x[point] / gap);
    const row = Math.floor(y[point] / gap);
    let isFree = taken[slot(column, row)] < 0;
    for (let cell = 0; isFree && cell < 9; cell++) {
      const other = taken[slot(column + (cell % 3) - 1, row + ((cell / 3) | 0) - 1)];
      isFree = other < 0 || Math.abs(x[other] - x[point]) >= gap || Math.abs(y[other] - y[point]) >= gap;
    }
    if (isFree) chosen.push((taken[slot(column, row)] = point));
  }
  return chosen;
}

/** Return `{ code, x, y }` for the spot where each code's points lie thickest, the fullest spots first. */
export function thickestSpots({ x, y, codes }, indices, extent) {
  const cells = new Map();
  const cellOf = (value) => Math.floor((value / extent) * NAME_GRID) & 63;
  for (const point of indices) {
    const key = (codes[point] << 12) | (cellOf(x[point]) << 6) | cellOf(y[point]);
    if (!cells.has(key)) cells.set(key, { code: codes[point], count: 0, x: 0, y: 0 });
    const cell = cells.get(key);
    cell.count += 1;
    cell.x += (x[point] - cell.x) / cell.count;
    cell.y += (y[point] - cell.y) / cell.count;
  }
  const fullestFirst = [...cells.values()].sort((first, second) => second.count - first.count);
  return [...Map.groupBy(fullestFirst, (cell) => cell.code).values()].map(([fullest]) => fullest);
}
