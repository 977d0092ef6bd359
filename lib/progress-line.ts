/** A resource prints these lines. Plain Pulumi shows them as they are, and the CLI reads them back from its events. */
export function progressLine(subject: string, text: string): string {
  return `[${subject}] ${text}`;
}

export function parseProgressLine(line: string): { subject: string; text: string } | undefined {
  const [, subject, text] = /^\[([\w.-]+)\] (.+)$/.exec(line.trim()) ?? [];
  return subject && text ? { subject, text } : undefined;
}
