export const $ = (id) => document.getElementById(id);

// Strings among the children become text nodes, never markup.
export function element(name, properties = {}, ...children) {
  const node = Object.assign(document.createElement(name), properties);
  node.append(...children.filter(Boolean));
  return node;
}

export const button = (label, onclick, className = "") =>
  element("button", { type: "button", className, onclick }, label);

export const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export const joined = (...parts) => parts.filter(Boolean).join(" · ");

export const fileName = (source) => (/^(\/|\\|[a-z]:\\)/i.test(source) ? source.split(/[/\\]/).at(-1) : source);

export const folderName = (source) => (fileName(source) === source ? "" : source.split(/[/\\]/).at(-2));

export const progressText = ({ stage, done, total }) =>
  `${stage[0].toUpperCase()}${stage.slice(1)} ${done} of ${total}`;
