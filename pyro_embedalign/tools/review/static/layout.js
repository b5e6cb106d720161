// Where the words of the two rows stand: in order, and as near to their partners as the room allows. So the lines are
// short and steep, and in a pair that scrolls, a word and its translation are in view together.

const GAP = 6;
const ROUNDS = 12;
const UNLINKED_WEIGHT = 0.2;

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

// `widths` has each row's words' widths, and `links` is [[i, j]]. Returns each row's words' centres, and the width.
export function layOut(widths, links, room) {
  const rows = widths.map((row) => row.map((width) => width + GAP));
  const least = Math.max(...rows.map(sum));
  const width = least <= room ? Math.min(room, least * 1.3) : least * 1.08;
  const partners = rows.map((row) => row.map(() => []));
  for (const [i, j] of links) {
    partners[0][i].push(j);
    partners[1][j].push(i);
  }
  const centres = rows.map((row) => packed(row).map((centre) => (centre * width) / sum(row)));
  for (let round = 0; round < ROUNDS; round++) {
    const side = round % 2;
    const wishes = partners[side].map((others, k) => {
      if (!others.length) return { at: centres[side][k], weight: UNLINKED_WEIGHT };
      const at = sum(others.map((other) => centres[1 - side][other])) / others.length;
      // A far partner pulls less, or one stray link would drag its neighbours from theirs.
      return { at, weight: 1 / (1 + Math.abs(at - centres[side][k]) / 200) };
    });
    centres[side] = nearest(rows[side], wishes, width);
  }
  return { centres, width };
}

function packed(row) {
  let end = 0;
  return row.map((width) => (end += width) - width / 2);
}

// No word may shift from its packed place by less than the one before it: isotonic regression, by pooling neighbours.
function nearest(row, wishes, width) {
  const [centres, slack, pools] = [packed(row), width - sum(row), []];
  wishes.forEach(({ at, weight }, k) => {
    const pool = { shift: at - centres[k], weight, size: 1 };
    while (pools.length && pools.at(-1).shift > pool.shift) {
      const last = pools.pop();
      pool.shift = (pool.shift * pool.weight + last.shift * last.weight) / (pool.weight + last.weight);
      pool.weight += last.weight;
      pool.size += last.size;
    }
    pools.push(pool);
  });
  const shifts = pools.flatMap(({ shift, size }) => Array(size).fill(Math.min(Math.max(shift, 0), slack)));
  return centres.map((centre, k) => centre + shifts[k]);
}
