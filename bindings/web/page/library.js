/** @import { Scene } from "../../../src/render/html/board.js" */

// The library, as `src/lib.rs` offers it. Quick calls run here, and each search in a worker of its own.

/**
 * @typedef {object} Entry A level of a file.
 * @property {string | null} title
 * @property {string | null} author
 * @property {string} text The level as a file of its own, with its notes and routes.
 * @property {string} board The board alone.
 * @property {string | null} error
 * @property {string[]} warnings
 * @property {Scene | null} scene
 * @property {string[]} solutions
 *
 * @typedef {Entry & { scene: Scene }} Level An entry that has no error.
 *
 * @typedef {object} Standing What a search knows.
 * @property {"running" | "optimal" | "solved" | "unsolvable" | "stopped"} status
 * @property {string | null} route
 * @property {number | null} bound
 * @property {number} states
 * @property {string | null} cause
 * @property {number[][]} squares
 *
 * @typedef {string | Uint8Array} Source A level file.
 * @typedef {{ progress?: Standing, answer?: any, error?: string, bytes?: number }} Message
 */

/** @type {WebAssembly.Module} */
let solver;
/** @type {ReturnType<typeof connect> | undefined} */
let connection;

/** @param {string} packed The WebAssembly, in gzip and then Base64. */
export async function loadLibrary(packed) {
  const [text, bytes] = [atob(packed), new Uint8Array(packed.length)];
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  const stream = new Blob([bytes.subarray(0, text.length)]).stream().pipeThrough(new DecompressionStream("gzip"));
  solver = await WebAssembly.compile(await new Response(stream).arrayBuffer());
}

/**
 * Starts an instance of the library, and gives a function that calls it. Workers are sent this as
 * text, so it uses nothing else of the page.
 * @param {WebAssembly.Module} module
 * @returns {(request: object, source: Source, listener: (message: Message) => void) => number} It gives the bytes in use.
 */
function connect(module) {
  /** @type {(message: Message) => void} */
  let tell;
  // An address past 2 GiB arrives as a negative number.
  /** @type {(address: number, length: number) => Uint8Array} */
  const bytesAt = (address, length) => new Uint8Array(library.memory.buffer, address >>> 0, length);
  /** @type {(address: number, length: number) => void} */
  const receive = (address, length) => tell(JSON.parse(new TextDecoder().decode(bytesAt(address, length))));
  const library = /** @type {{ memory: WebAssembly.Memory, input(length: number): number, call(length: number): void }} */ (
    new WebAssembly.Instance(module, { page: { receive } }).exports);
  return (request, source, listener) => {
    const head = new TextEncoder().encode(JSON.stringify(request));
    // The byte order mark says that it is UTF-8, whatever its XML declares.
    const file = typeof source === "string" ? new TextEncoder().encode(`\ufeff${source}`) : source;
    const input = bytesAt(library.input(head.length + file.length), head.length + file.length);
    input.set(head);
    input.set(file, head.length);
    tell = listener;
    library.call(head.length);
    return library.memory.buffer.byteLength;
  };
}

/** Gives the answer, or throws the library's reason. @param {object} request @param {Source} source */
function ask(request, source) {
  /** @type {Message} */
  let reply = {};
  try {
    (connection ??= connect(solver))(request, source, (message) => (reply = message));
  } catch {
    // A panic has given its reason before it traps, and a lack of memory has not.
    connection = undefined;
    reply.error ??= "it is too large for the page's memory";
  }
  if (reply.error) throw new Error(reply.error);
  return reply.answer;
}

/** @type {(source: Source, range: { skip: number, count: number, mostSquares?: number }) => { total: number, entries: Entry[] }} */
export const readLevels = (source, read) => ask({ read }, source);

/** @type {(squares: { size: number[], walls: number[][], goals: number[][], boxes: number[][], player: number[] }) => { board: string, scene: Scene }} */
export const drawLevel = (draw) => ask({ draw }, "");

/** @type {(level: Level, routes: [heading: string, moves: string][]) => string} */
export const toSok = (level, routes) => ask({ save: { routes } }, level.text);

/** @type {(level: Level, moves: string, square?: number[]) => { route: string, isSolved: boolean, stuck: number[] | null }} */
export const playMoves = (level, moves, square) => ask({ play: { moves, square } }, level.board);

/** The whole of a worker's script, beside `connect`. */
function serve() {
  /** @type {ReturnType<typeof connect> | undefined} */
  let call;
  onmessage = ({ data: [module, request, source] }) => {
    try {
      /** @type {Message} */
      let last = {};
      const bytes = (call ??= connect(module))(request, source, (message) => ("answer" in message ? (last = message) : postMessage(message)));
      postMessage({ ...last, bytes });
    } catch {
      // After a panic the page has stopped listening, so this is the browser refusing more memory.
      postMessage({ answer: { status: "stopped", route: null, bound: null, states: 0, cause: null, squares: [] } });
    }
  };
}

const workerUrl = URL.createObjectURL(new Blob([`${connect}\n(${serve})();`], { type: "text/javascript" }));
/** A worker that has taken more bytes than this is ended after its search, which gives them back. */
const MOST_KEPT = 64 << 20;
/** @type {Worker | undefined} It waits for the next search, which then need not wait for one to start. */
let idleWorker = new Worker(workerUrl);

/**
 * Searches in a worker.
 * @param {Level} level
 * @param {{ objective: string, mebibytes: number, after?: string, route?: string, seconds?: number, findsFaults?: boolean }} solve
 * @param {AbortSignal} signal Ends the search, which then gives `undefined`.
 * @param {(standing: Standing) => void} [onProgress]
 * @returns {Promise<Standing | undefined>}
 */
export async function search(level, solve, signal, onProgress) {
  const worker = idleWorker ?? new Worker(workerUrl);
  idleWorker = undefined;
  let bytes = Infinity;
  try {
    return await new Promise((resolve, reject) => {
      signal.addEventListener("abort", () => resolve(undefined));
      worker.onerror = () => reject(new Error("the browser could not start the solver"));
      worker.onmessage = (/** @type {MessageEvent<Message>} */ { data }) => {
        bytes = data.bytes ?? Infinity;
        if (data.progress) onProgress?.(data.progress);
        else if (data.error) reject(new Error(data.error));
        else resolve(data.answer);
      };
      worker.postMessage([solver, { solve }, level.board]);
    });
  } finally {
    worker.onmessage = null;
    const isKept = bytes <= MOST_KEPT && !idleWorker;
    if (!isKept) worker.terminate();
    idleWorker ??= isKept ? worker : new Worker(workerUrl);
  }
}
