/** From a settings model's JSON schema to a flat list of fields, and from what was typed back to settings. */

export interface JsonSchema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: unknown[];
  const?: unknown;
  anyOf?: JsonSchema[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  $ref?: string;
  $defs?: Record<string, JsonSchema>;
}

export interface Field {
  /** Such as "rollout.steps". */
  path: string;
  kind: "text" | "number" | "boolean" | "json";
  help: string;
  fallback: unknown;
  isRequired: boolean;
  choices?: string[];
  suggestions?: string[];
}

export type Texts = Record<string, string>;

const KINDS: Record<string, Field["kind"]> = {
  string: "text",
  integer: "number",
  number: "number",
  boolean: "boolean",
};

function resolved(schema: JsonSchema, root: JsonSchema): JsonSchema {
  const inner = schema.$ref
    ? root.$defs?.[schema.$ref.replace("#/$defs/", "")]
    : schema.anyOf?.find((option) => option.type !== "null");
  return inner ? { ...resolved(inner, root), ...schema } : schema;
}

export function fieldsOf(schema: JsonSchema, prefix = "", root = schema): Field[] {
  return Object.entries(schema.properties ?? {}).flatMap(([name, given]) => {
    const property = resolved(given, root);
    if (property.properties) return fieldsOf(property, `${prefix}${name}.`, root);
    const kind = KINDS[property.type ?? ""] ?? "json";
    return {
      path: prefix + name,
      kind,
      help: property.description ?? "",
      fallback: property.default,
      isRequired: schema.required?.includes(name) ?? false,
      choices: kind === "boolean" ? ["true", "false"] : property.enum?.map(String),
    };
  });
}

/** Nested tables as one table with dotted names. */
export function flattened(table: object, prefix = ""): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(table).flatMap(([name, value]) =>
      value && typeof value === "object" && !Array.isArray(value)
        ? Object.entries(flattened(value, `${prefix}${name}.`))
        : [[prefix + name, value]],
    ),
  );
}

export function asText(value: unknown): string {
  return value == null ? "" : typeof value === "string" ? value : JSON.stringify(value);
}

export function withPreset(fields: Field[], preset: object = {}): Field[] {
  const values = flattened(preset);
  return fields.map((field) => (field.path in values ? { ...field, fallback: values[field.path] } : field));
}

function parsed(field: Field, text: string): unknown {
  if (field.kind === "text") return text;
  if (field.kind === "number") {
    const value = Number(text.replace(/(?<=^-?[1-9][\d,_ ]*)[,_ ](?=\d{3}(?!\d))/g, ""));
    return Number.isFinite(value) ? value : text; // the service reads "2M", and explains the rest
  }
  try {
    return JSON.parse(text);
  } catch {
    throw new Error(`${field.path} needs JSON, such as {"name": 1} or [1, 2].`);
  }
}

/** Only what was typed, so that the service fills in the rest from the preset. */
export function toSettings<Settings>(fields: Field[], texts: Texts): Settings {
  const settings: Record<string, unknown> = {};
  for (const field of fields) {
    const text = texts[field.path]?.trim();
    if (!text) continue;
    const names = field.path.split(".");
    const last = names.pop() as string;
    let table = settings;
    for (const name of names) {
      table[name] ??= {};
      table = table[name] as Record<string, unknown>;
    }
    table[last] = parsed(field, text);
  }
  return settings as Settings;
}
