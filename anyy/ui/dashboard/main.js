import { resumeSending } from "./state/draft.js";
import { connect } from "./state/gateway.js";
import { followLinks } from "./state/page.js";
import { drawWith } from "./state/redraw.js";
import { app } from "./views/app.js";
import { listenForKeys } from "./views/keys.js";
import { render } from "./views/lit.js";

drawWith(() => render(app(), document.body));
connect();
followLinks();
listenForKeys();
resumeSending();
