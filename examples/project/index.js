module.exports = require("@muster-ci/muster/program");
