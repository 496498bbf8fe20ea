import "../site.js";
import "./asking.js";
import "./composer.js";
import "./custom_actions.js";
import "./documents.js";
import "./draft.js";
import "./files.js";
import "./forms.js";
import "./history.js";
import "./layout.js";
import "./memory.js";
import "./outline.js";
import "./review.js";
import "./thread.js";
import "./toolbar.js";
import "./versions.js";
import { connect } from "./socket.js";

connect();
