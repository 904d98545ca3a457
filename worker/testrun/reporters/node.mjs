// A node:test reporter that writes one line of JSON for each finished test.
export default async function* report(events) {
  let open = [];
  const printed = new Map();
  for await (const { type, data } of events) {
    const file = (data?.file ?? '').replace(/^file:\/\//, '');
    if (type === 'test:start') {
      open = [...open.slice(0, data.nesting), data.name];
    } else if (type === 'test:stderr') {
      printed.set(file, ((printed.get(file) ?? '') + data.message + '\n').slice(-8000));
    } else if (type === 'test:pass' || type === 'test:fail') {
      const error = data.details?.error;
      const cause = error?.cause ?? error;
      // A file that crashes, or declares no test, is reported under its own path.
      const wholeFile = data.nesting === 0 && (file || data.name).startsWith('/')
        && (!file || file === data.name || file.endsWith(`/${data.name}`));
      const message = wholeFile ? printed.get(file) ?? printed.get(data.name) : undefined;
      yield JSON.stringify({
        file: file || (wholeFile ? data.name : ''),
        titles: wholeFile ? [] : [...open.slice(0, data.nesting), data.name],
        passed: type === 'test:pass',
        skipped: Boolean(data.skip || data.todo),
        message: message ?? String(cause?.stack ?? cause ?? ''),
      }) + '\n';
    }
  }
}
