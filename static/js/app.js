import "./charts.js";
import "./controls.js";
import "./overlays.js";
import "./palette.js";
import "./requests.js";
import "./selection.js";
import "./tables.js";
