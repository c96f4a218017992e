// The three distributions that paired.js needs.
"use strict";

/** The chance that a standard normal variable lies above `x`, which is not negative. Accurate to 1e-15. */
function normalTail(x) {
  if (x > 8) return 0;
  let sum = 0;
  for (let k = 1, term = x; sum + term > sum; term *= (x * x) / (k += 2)) sum += term;
  return Math.max(0, 0.5 - (sum * Math.exp((-x * x) / 2)) / Math.sqrt(2 * Math.PI));
}

/** The chance of at most `heads` in `tosses` of a fair coin. */
function binomialTail(heads, tosses) {
  let [sum, logTerm] = [0, -tosses * Math.LN2];
  for (let k = 0; k <= heads; k++) {
    sum += Math.exp(logTerm);
    logTerm += Math.log((tosses - k) / (k + 1));
  }
  return sum;
}

/** The chance that Student's variable, with a whole number of `degrees` of freedom, lies within ±t. */
function studentWithin(t, degrees) {
  const angle = Math.atan(t / Math.sqrt(degrees));
  const [cosine, odd] = [Math.cos(angle), degrees % 2];
  let [sum, term] = [0, odd ? cosine : 1];
  for (let power = odd; power <= degrees - 2; power += 2) {
    sum += term;
    term *= (cosine * cosine * (power + 1)) / (power + 2);
  }
  return odd ? (2 / Math.PI) * (angle + Math.sin(angle) * sum) : Math.sin(angle) * sum;
}

/** The t within which 95% of Student's distribution lies. */
function studentReach(degrees) {
  const { z } = report.method;
  // The series above grows with the degrees. From here on, Fisher's expansion is right to nine digits.
  if (degrees > 2000) return z + (z ** 3 + z) / (4 * degrees) + (5 * z ** 5 + 16 * z ** 3 + 3 * z) / (96 * degrees ** 2);
  let [low, high] = [z, 13];
  while (high - low > 1e-13) {
    const middle = (low + high) / 2;
    if (studentWithin(middle, degrees) < 0.95) low = middle;
    else high = middle;
  }
  return low;
}
