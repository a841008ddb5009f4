// Finding pages by their title, aliases, path or description, whatever the case and accents.

// The letters that Unicode does not split into a plain one and an accent.
const PLAIN = { ß: "ss", æ: "ae", œ: "oe", ø: "o", ł: "l", đ: "d", ð: "d", þ: "th", ı: "i", ς: "σ", "’": "'" };
const UNSPLIT = new RegExp(`[${Object.keys(PLAIN).join("")}]`, "g");

const folded = (text) =>
  text.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f]/g, "").normalize("NFC")
    .replace(UNSPLIT, (letter) => PLAIN[letter]).replace(/\s+/g, " ").trim();

function foldedWords(page) {
  const names = [page.title, ...page.aliases, page.path.replace(/^.*\/|\.md$/gi, "")].map(folded);
  return { names, all: `${names.join(" ")} ${folded(`${page.path} ${page.description}`)}` };
}

// The pages that have every word of the query: exact titles, then other exact names, then parts of names.
function matching(query) {
  const phrase = folded(query), words = phrase.split(" ");
  const hasAll = (text) => words.every((word) => text.includes(word));
  const rank = ({ title, words: { names } }) =>
    [title === query, names[0] === phrase, names.includes(phrase), names[0].startsWith(phrase), names.some(hasAll), true].indexOf(true);
  return pages.filter((page) => hasAll((page.words ??= foldedWords(page)).all))
    .map((page) => [rank(page), page]).sort((a, b) => a[0] - b[0] || byLinks(a[1], b[1])).map(([, page]) => page);
}
