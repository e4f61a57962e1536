"use strict";
const $ = (id) => document.getElementById(id);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const data = JSON.parse($("data").textContent);
const { width, height, route, grounds } = data;

// The game. Squares are numbered in reading order. The route is legal, and a capital pushes.

const boxes = new Uint8Array(width * height);
const game = { player: data.player, moves: 0, pushes: 0, placed: 0 };
const onGoal = (square) => Number(data.isGoal[grounds[square]]);
const isPush = (move) => route[move] < "a";
const direction = (move) => "udlrUDLR".indexOf(route[move]) % 4;
const offset = (move) => [-width, width, -1, 1][direction(move)];

function setBox(square, present) {
  boxes[square] = present;
  game.placed += present ? onGoal(square) : -onGoal(square);
}

function seek(moves) {
  for (; game.moves < moves; game.moves++) {
    game.player += offset(game.moves);
    if (isPush(game.moves)) {
      setBox(game.player, 0);
      setBox(game.player + offset(game.moves), 1);
      game.pushes++;
    }
  }
  while (game.moves > moves) {
    if (isPush(--game.moves)) {
      setBox(game.player + offset(game.moves), 0);
      setBox(game.player, 1);
      game.pushes--;
    }
    game.player -= offset(game.moves);
  }
}

// The board. Where the level is too large to be legible, the view follows the player, beside a map,
// or shows it whole, cut into strips if it is long.

const canvas = $("board");
const pen = canvas.getContext("2d");
const view = { tile: 0, whole: false, follows: false, strips: 1, centre: null, corner: 0, sprites: new Map() };
const newCanvas = (width, height) => Object.assign(document.createElement("canvas"), { width, height });
const place = (square) => [square % width, Math.floor(square / width)];

function sprite(shapes, size) {
  const image = newCanvas(size, size);
  const pen = image.getContext("2d");
  pen.scale(size, size);
  pen.lineCap = "round";
  for (const { slab, line } of shapes) {
    const [[x0, y0, x1, y1], measure, colour] = slab ?? line;
    pen.fillStyle = pen.strokeStyle = "#" + colour.toString(16).padStart(8, "0");
    pen.beginPath();
    if (slab) {
      pen.roundRect(x0, y0, x1 - x0, y1 - y0, measure);
      pen.fill();
    } else {
      pen.lineWidth = measure;
      pen.moveTo(x0, y0);
      pen.lineTo(x1, y1);
      pen.stroke();
    }
  }
  return image;
}

// The bare level at one pixel a square.
const map = (() => {
  const image = newCanvas(width, height);
  const pixels = new ImageData(width, height);
  const colours = data.groundArt.map((art) => sprite(art, 9).getContext("2d").getImageData(4, 4, 1, 1).data);
  grounds.forEach((ground, square) => pixels.data.set(colours[ground], 4 * square));
  image.getContext("2d").putImageData(pixels, 0, 0);
  return image;
})();

const long = Number(height > width);

// The squares across and down when the level is cut into strips, with one square between them.
function folded(strips) {
  const size = [width, height].map((length) => strips * (length + 1) - 1);
  size[long] = Math.ceil([width, height][long] / strips);
  return size;
}

function resize() {
  const ratio = devicePixelRatio;
  canvas.width = canvas.clientWidth * ratio;
  canvas.height = canvas.clientHeight * ratio;
  const fit = (strips) => Math.min(canvas.width / folded(strips)[0], canvas.height / folded(strips)[1]);
  const large = fit(1) < 14 * ratio;
  $("fit").hidden = !large;
  $("fit").setAttribute("aria-pressed", view.whole);
  view.follows = large && !view.whole;
  view.strips = 1;
  for (let strips = 2; large && view.whole && strips <= 24; strips++) {
    if (fit(strips) > Math.max(fit(view.strips), 2 * fit(1), 4)) view.strips = strips;
  }
  const across = Math.max(canvas.width / (width + 2), canvas.height / height);
  const tile = view.follows ? clamp(across, 24 * ratio, 36 * ratio) : Math.min(fit(view.strips), 88 * ratio);
  view.tile = tile >= 4 ? Math.floor(tile) : tile;
  view.sprites.clear();
  wake();
}

function drawMap(left, top, scale, player) {
  pen.imageSmoothingEnabled = scale < 1;
  pen.drawImage(map, left, top, width * scale, height * scale);
  const dot = ([x, y], size, colour) => {
    pen.fillStyle = colour;
    pen.fillRect(left + (x + 0.5) * scale - size / 2, top + (y + 0.5) * scale - size / 2, size, size);
  };
  // A few boxes are worth enlarging, but a crowd of them would hide the level.
  const size = Math.max(scale, data.boxes.length < 1000 ? 2 : 0);
  for (let at = boxes.indexOf(1); at >= 0; at = boxes.indexOf(1, at + 1)) {
    dot(place(at), size, onGoal(at) ? "#1fa563" : "#e08a12");
  }
  dot(player, Math.max(scale, 5 * devicePixelRatio), "#3b82f6");
}

function drawOverview(left, top, player) {
  const sixteenth = Math.sqrt((canvas.width * canvas.height) / 16 / boxes.length);
  const scale = Math.min(canvas.width / width, canvas.height / height, sixteenth, 4 * devicePixelRatio);
  const [w, h, gap] = [width * scale, height * scale, 6 * devicePixelRatio];
  const room = [canvas.width - w, canvas.height - h];
  const beside = [left + width * view.tile, top + height * view.tile].map((edge, axis) => clamp(edge + 6 * gap, 0, room[axis]));
  // The map keeps its corner until the player comes within a square or two of it.
  const corners = [beside, [0, beside[1]], [beside[0], 0], [0, 0]];
  const isClear = (corner) => corner.some((start, axis) => {
    const at = [left, top][axis] + (player[axis] + 0.5) * view.tile;
    return Math.abs(at - start - [w, h][axis] / 2) > [w, h][axis] / 2 + gap + 2 * view.tile;
  });
  if (!isClear(corners[view.corner])) view.corner = Math.max(0, corners.findIndex(isClear));
  const [x, y] = corners[view.corner];
  pen.fillStyle = "#131a29";
  pen.fillRect(x - gap, y - gap, w + 2 * gap, h + 2 * gap);
  drawMap(x, y, scale, player);
  const span = (start, room, length) => [-start, room - start].map((it) => clamp(it / view.tile, 0, length) * scale);
  const [[x0, x1], [y0, y1]] = [span(left, canvas.width, width), span(top, canvas.height, height)];
  pen.strokeStyle = "#eef2fa";
  pen.lineWidth = 2 * devicePixelRatio;
  pen.strokeRect(x + x0, y + y0, x1 - x0, y1 - y0);
}

// Draws the last move `lag` of a square short of its end.
function draw(lag) {
  const { tile } = view;
  const last = game.moves - 1;
  const facing = last < 0 ? 1 : direction(last);
  const sliding = (square) => place(square).map((at, axis) => at - lag * [[0, 0, -1, 1], [-1, 1, 0, 0]][axis][facing]);
  const player = sliding(game.player);
  view.centre ??= player;
  const [left, top] = [canvas.width, canvas.height].map((room, axis) => {
    const length = folded(view.strips)[axis];
    if (length * tile <= room + 1) return Math.round((room - length * tile) / 2);
    const slack = room / tile / 6;
    view.centre[axis] = clamp(view.centre[axis], player[axis] - slack, player[axis] + slack);
    return Math.round(clamp(room / 2 - (view.centre[axis] + 0.5) * tile, room - length * tile, 0));
  });
  pen.clearRect(0, 0, canvas.width, canvas.height);
  if (tile < 4) return drawMap(left, top, tile, player);

  const span = folded(view.strips)[long];
  const stamp = (art, at) => {
    const strip = Math.floor(Math.round(at[long]) / span);
    const [x, y] = at.map((it, axis) => it + strip * (axis === long ? -span : [width, height][axis] + 1));
    if (!view.sprites.has(art)) view.sprites.set(art, sprite(art, tile));
    pen.drawImage(view.sprites.get(art), Math.round(left + x * tile), Math.round(top + y * tile));
  };
  const visible = [];
  const [right, bottom] = view.follows ? [(canvas.width - left) / tile, (canvas.height - top) / tile] : [width, height];
  for (let y = Math.max(0, Math.floor(-top / tile)); y < Math.min(height, bottom); y++) {
    for (let x = Math.max(0, Math.floor(-left / tile)); x < Math.min(width, right); x++) {
      stamp(data.groundArt[grounds[y * width + x]], [x, y]);
      if (boxes[y * width + x]) visible.push(y * width + x);
    }
  }
  const pushed = lag > 0 && isPush(last) ? game.player + offset(last) : -1;
  for (const box of visible) {
    const nearest = box === pushed && lag > 0.3 ? game.player : box;
    stamp(data.boxArt[onGoal(nearest)], box === pushed ? sliding(box) : place(box));
  }
  stamp(data.playerArt[facing], player);
  if (view.follows) drawOverview(left, top, player);
}

// The controls. `shown` is the move in the picture, which glides to the game's.

const clock = { playing: false, shown: 0, last: 0, asked: false };
const calm = matchMedia("(prefers-reduced-motion: reduce)");

function report() {
  const solved = game.placed === data.boxes.length;
  for (const count of ["moves", "pushes", "placed"]) $(count).textContent = game[count];
  document.body.classList.toggle("solved", solved);
  const verdict = solved ? "Solved" : "";
  if ($("solved").textContent !== verdict) $("solved").textContent = verdict;
  $("scrub").value = game.moves;
  $("scrub").style.setProperty("--done", `${(100 * game.moves) / (route.length || 1)}%`);
  $("past").textContent = route.substring(game.moves - 48, game.moves - 1);
  $("now").textContent = route[game.moves - 1] ?? "";
  $("future").textContent = route.substring(game.moves, game.moves + 48);
  $("play").setAttribute("aria-label", clock.playing ? "Pause" : "Play");
}

function tick(now) {
  const seconds = clamp((now - clock.last) / 1000, 0, 0.1);
  clock.last = now;
  if (clock.playing) {
    clock.shown = Math.min(route.length, clock.shown + seconds * $("speed").value);
    clock.playing = clock.shown < route.length;
    seek(Math.ceil(clock.shown));
    report();
  } else {
    clock.shown = Math.min(game.moves, clock.shown + seconds * 10);
  }
  draw(calm.matches ? 0 : game.moves - clock.shown);
  clock.asked = clock.playing || clock.shown < game.moves;
  if (clock.asked) requestAnimationFrame(tick);
}

function wake() {
  report();
  if (clock.asked) return;
  Object.assign(clock, { asked: true, last: performance.now() });
  requestAnimationFrame(tick);
}

function go(moves, glide = false) {
  const before = game.moves;
  seek(clamp(moves, 0, route.length));
  Object.assign(clock, { playing: false, shown: glide ? before : game.moves });
  wake();
}

function togglePlay() {
  const playing = !clock.playing;
  if (playing && game.moves === route.length) go(0);
  clock.playing = playing;
  wake();
}

function goToPush(way) {
  let moves = game.moves + way;
  while (moves > 0 && moves < route.length && !isPush(moves - 1)) moves += way;
  go(moves);
}

function changeSpeed(by) {
  $("speed").selectedIndex = clamp($("speed").selectedIndex + by, 0, $("speed").length - 1);
}

async function copyRoute() {
  // The course's judge wants capitals.
  const text = data.isCourseMap ? route.toUpperCase() : route;
  try {
    await navigator.clipboard.writeText(text);
    $("copy").textContent = "Copied";
    setTimeout(() => ($("copy").textContent = "Copy route"), 1500);
  } catch {
    prompt("The route", text);
  }
}

const actions = {
  start: () => go(0),
  back: () => go(game.moves - 1),
  play: togglePlay,
  forward: () => go(game.moves + 1, true),
  end: () => go(route.length),
  fit: () => {
    view.whole = !view.whole;
    resize();
  },
  copy: copyRoute,
};
const keys = {
  " ": actions.play, Home: actions.start, End: actions.end, f: actions.fit,
  ArrowLeft: (event) => (event.shiftKey ? goToPush(-1) : actions.back()),
  ArrowRight: (event) => (event.shiftKey ? goToPush(1) : actions.forward()),
  ArrowUp: () => changeSpeed(1), "+": () => changeSpeed(1),
  ArrowDown: () => changeSpeed(-1), "-": () => changeSpeed(-1),
};

for (const [id, action] of Object.entries(actions)) {
  $(id).addEventListener("click", (event) => {
    action();
    // After a click with the mouse, Space plays instead of pressing the button again.
    if (event.detail > 0) $(id).blur();
  });
}
$("scrub").addEventListener("input", () => go(Number($("scrub").value)));
addEventListener("keydown", (event) => {
  const pressesButton = event.key === " " && event.target.matches?.("button");
  if (!Object.hasOwn(keys, event.key) || pressesButton || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  // A held key repeats, which suits steps and not switches.
  if (!(event.repeat && [" ", "f"].includes(event.key))) keys[event.key](event);
});

data.boxes.forEach((square) => setBox(square, 1));
let allPushes = 0;
for (let move = 0; move < route.length; move++) allPushes += isPush(move);
for (const [count, total] of Object.entries({ moves: route.length, pushes: allPushes, placed: data.boxes.length })) {
  $(`all-${count}`).textContent = total;
  $(count).style.minWidth = `${String(total).length}ch`;
}
$("scrub").max = route.length;
$("speed").value = route.length > 400 ? 16 : 8;
resize();
new ResizeObserver(resize).observe(canvas);
