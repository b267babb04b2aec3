// The curl line, for a POSIX shell, that sends what the page sent.

const quote = (word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/** `fields` are [name, value] pairs. The key itself is never shown: the line reads it from a variable. */
export function curlLine({ url, fileName, fields, needsKey, output }) {
  // Unless a file's name is in double quotes, curl splits it at commas and semicolons.
  const file = /[,;"\\]|^\s|\s$/.test(fileName) ? `"${fileName.replace(/["\\]/g, "\\$&")}"` : fileName;
  const words = [`curl ${quote(url)}`];
  if (needsKey) words.push('-H "Authorization: Bearer $SHRINKAGE_API_KEY"');
  words.push(`-F ${quote(`file=@${file}`)}`, ...fields.map(formArgument), `-o ${quote(`./${output}`)}`);
  return words.join(" ");
}

function formArgument([name, value]) {
  // To -F, a leading @ or < means "send this file of mine", and ; ( " and outer spaces are syntax too.
  const option = /^[@<("\s]|;|\s$/.test(value) ? "--form-string" : "-F";
  return `${option} ${quote(`${name}=${value}`)}`;
}
