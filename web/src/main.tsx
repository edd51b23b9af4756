import { render } from "preact";
import { App } from "./App";
import "./styles/base.css";
import "./styles/components.css";
import "./styles/forms.css";
import "./styles/map.css";
import "./styles/player.css";
import "./styles/views.css";

render(<App />, document.getElementById("app") as HTMLElement);
