// The very draws that analysis/intervals.py and significance.py take from NumPy, so that the page gets their figures.
"use strict";

const Draws = (() => {
  const { draws, draws_at_once: drawsAtOnce } = report.method;

  // A 128-bit number is eight 16-bit digits, lowest first, as BigInt is several times slower.
  const digits = (number) => Float64Array.from({ length: 8 }, (_, k) => Number((BigInt(number) >> BigInt(16 * k)) & 0xffffn));
  const MULTIPLIER = digits(0x2360ed051fc65da44385df649fccf645n);

  /** NumPy's PCG64. */
  class Stream {
    constructor({ state, inc }) {
      this.state = digits(state);
      this.increment = digits(inc);
      this.words = new Uint32Array(0);
    }

    /** A buffer that begins with the stream's first `bytes` bytes. Every class starts from the same ones. */
    first(bytes) {
      if (this.words.byteLength < bytes) {
        const words = new Uint32Array(2 * Math.ceil(bytes / 8));
        words.set(this.words);
        for (let at = this.words.length; at < words.length; at += 2) this.advance(words, at);
        this.words = words;
      }
      return this.words.buffer;
    }

    /** Multiply and add. The output is the two halves of the state, xored, and rotated by its top six bits. */
    advance(words, at) {
      const { state, increment } = this;
      // From the top down, so that no digit is overwritten before its last use.
      for (let digit = 7; digit >= 0; digit--) {
        let sum = increment[digit];
        for (let k = 0; k <= digit; k++) sum += state[k] * MULTIPLIER[digit - k];
        state[digit] = sum;
      }
      for (let digit = 0, carry = 0; digit < 8; digit++) {
        const sum = state[digit] + carry;
        carry = Math.floor(sum / 0x10000);
        state[digit] = sum - carry * 0x10000;
      }
      const low = (state[0] ^ state[4]) | ((state[1] ^ state[5]) << 16);
      const high = (state[2] ^ state[6]) | ((state[3] ^ state[7]) << 16);
      const turn = state[7] >>> 10;
      const first = turn < 32 ? low : high;
      const second = turn < 32 ? high : low;
      // JavaScript shifts by the turn modulo 32, and so cannot shift by 32 at once.
      words[at] = (first >>> turn) | ((second << 1) << ~turn);
      words[at + 1] = (second >>> turn) | ((first << 1) << ~turn);
    }
  }

  const [forPicks, forSigns] = [new Stream(report.method.picks), new Stream(report.method.signs)];
  let lastPicks = new Uint16Array(0);

  /** For each draw in turn, `scenes` scenes picked with replacement, by Lemire's method as in NumPy. */
  function picks(scenes) {
    if (lastPicks.length === draws * scenes) return lastPicks;
    const picked = new Uint16Array(draws * scenes);
    const unfair = 0x10000 % scenes; // this many of a number's values are drawn again
    const numbers = new Uint16Array(forPicks.first(2.1 * picked.length + 1000)); // which is at most 3% of them
    for (let next = 0, filled = 0; filled < picked.length; next += next % 2) {
      // Each call to NumPy starts on a new 32-bit word.
      for (const end = filled + drawsAtOnce * scenes; filled < end; ) {
        const product = numbers[next++] * scenes;
        if ((product & 0xffff) >= unfair) picked[filled++] = product >>> 16;
      }
    }
    return (lastPicks = picked);
  }

  /** For each draw, the sum of the values that it picks. */
  function resampledSums(values) {
    const [picked, sums] = [picks(values.length), new Float64Array(draws)];
    for (let draw = 0, at = 0; draw < draws; draw++) {
      let sum = 0;
      for (const end = at + values.length; at < end; at++) sum += values[picked[at]];
      sums[draw] = sum;
    }
    return sums;
  }

  /** For each draw, the sum of the values with a random sign on each. */
  function flippedSums(values) {
    const [bits, sums] = [new Uint8Array(forSigns.first((draws * values.length) / 8)), new Float64Array(draws)];
    for (let draw = 0, at = 0; draw < draws; draw++) {
      let sum = 0;
      for (let k = 0; k < values.length; k++, at++) sum += values[k] * (2 * ((bits[at >> 3] >> (7 - (at & 7))) & 1) - 1);
      sums[draw] = sum;
    }
    return sums;
  }

  return { resampledSums, flippedSums };
})();
