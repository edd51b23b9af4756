import { useId } from "preact/hooks";
import { words } from "../format";
import { asText, type Field, type Texts } from "./fields";

interface Typed {
  texts: Texts;
  onChange: (texts: Texts) => void;
}

/** Docstrings mark code with backticks. */
export function Help({ text }: { text: string }) {
  return <>{text.split("`").map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}

function Input({ field, texts, onChange }: Typed & { field: Field }) {
  const id = useId();
  const fallback = asText(field.fallback);
  const common = {
    id,
    value: texts[field.path] ?? "",
    required: field.isRequired,
    "aria-describedby": `${id}-help`,
    onInput: (event: { currentTarget: { value: string } }) =>
      onChange({ ...texts, [field.path]: event.currentTarget.value }),
  };
  return (
    <div class="field">
      <label for={id}>{words(field.path.split(".").at(-1) ?? "")}</label>
      {field.choices ? (
        <select {...common}>
          <option value="">{fallback || "automatic"}</option>
          {field.choices
            .filter((choice) => choice !== fallback || choice === common.value)
            .map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
        </select>
      ) : (
        <input
          {...common}
          list={`${id}-list`}
          placeholder={fallback || (field.kind === "json" ? "JSON" : "")}
          autocomplete="off"
          spellcheck={false}
        />
      )}
      <datalist id={`${id}-list`}>
        {field.suggestions?.map((suggestion) => (
          <option key={suggestion} value={suggestion} />
        ))}
      </datalist>
      <small id={`${id}-help`}>
        <Help text={field.help} />
      </small>
    </div>
  );
}

/** The fields named in `main` come first. The others are folded away, table by table. */
export function SettingsFields({ fields, main, ...typed }: Typed & { fields: Field[]; main: string[] }) {
  const inputs = (shown: Field[]) => (
    <div class="fields">
      {shown.map((field) => (
        <Input key={field.path} field={field} {...typed} />
      ))}
    </div>
  );
  const groups = Map.groupBy(
    fields.filter((field) => !main.includes(field.path)),
    (field) => field.path.split(".").slice(0, -1).join(" ") || "more settings",
  );
  return (
    <>
      {inputs(main.flatMap((path) => fields.filter((field) => field.path === path)))}
      {[...groups].map(([group, members]) => (
        <details key={group}>
          <summary>{group === "ppo" ? "PPO" : words(group)}</summary>
          {inputs(members)}
        </details>
      ))}
    </>
  );
}
