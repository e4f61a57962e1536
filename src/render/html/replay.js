/** @import { Scene } from "./board.js" */

/** A position along a route, which is legal and pushes with capitals. */
export class Replay {
  route = "";
  moves = 0;
  pushes = 0;
  /** How many boxes are on goals. */
  placed = 0;

  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
    this.player = scene.player;
    this.boxes = new Uint8Array(scene.width * scene.height);
    scene.boxes.forEach((square) => this.#setBox(square, 1));
  }

  /** @param {number} square */
  isGoal(square) {
    return this.scene.tiles[this.scene.grounds[square]] === "goal";
  }

  /** @param {number} move */
  isPush(move) {
    return this.route[move] < "a";
  }

  /** Up, down, left and right are 0 to 3. @param {number} move */
  direction(move) {
    return "udlrUDLR".indexOf(this.route[move]) % 4;
  }

  /** @param {number} move */
  offset(move) {
    return [-this.scene.width, this.scene.width, -1, 1][this.direction(move)];
  }

  /** Goes to the position after so many moves. @param {number} moves */
  seek(moves) {
    for (; this.moves < moves; this.moves++) {
      this.player += this.offset(this.moves);
      if (this.isPush(this.moves)) {
        this.#setBox(this.player, 0);
        this.#setBox(this.player + this.offset(this.moves), 1);
        this.pushes++;
      }
    }
    while (this.moves > moves) {
      if (this.isPush(--this.moves)) {
        this.#setBox(this.player + this.offset(this.moves), 0);
        this.#setBox(this.player, 1);
        this.pushes--;
      }
      this.player -= this.offset(this.moves);
    }
  }

  /** @param {number} square @param {0 | 1} present */
  #setBox(square, present) {
    this.boxes[square] = present;
    if (this.isGoal(square)) this.placed += present ? 1 : -1;
  }
}

/** @param {string} route */
export function countPushes(route) {
  let pushes = 0;
  for (const letter of route) pushes += Number(letter < "a");
  return pushes;
}
