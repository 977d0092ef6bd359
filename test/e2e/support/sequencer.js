const Sequencer = require("@jest/test-sequencer").default;

// With no timings from an earlier run, Jest starts the largest files first. These are small, and take minutes.
const SLOW = /aws\/cluster\/contract|azure\/public|docs\/manual|molecule|kubevirt\/install|qemu\/guests/;

module.exports = class extends Sequencer {
  sort(tests) {
    const isSlow = ({ path }) => Number(SLOW.test(path));
    return super.sort(tests).sort((a, b) => isSlow(b) - isSlow(a));
  }
};
