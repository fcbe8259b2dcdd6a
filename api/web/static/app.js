// The server renders everything. These keep a page fresh, and save some clicks.

import "./clicks.js";
import "./target.js";
import "./live.js";
import "./review.js";
