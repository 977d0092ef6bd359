export interface ProgressLine {
  subject: string;
  text: string;
  /** Whether it tells of a change that an update would make, which a preview then lists. */
  isPlanned: boolean;
}

/** A resource prints these lines. Plain Pulumi shows them as they are, and the CLI reads them back from its events. */
export function progressLine(subject: string, text: string, isPlanned: boolean = false): string {
  return `[${subject}${isPlanned ? ", planned" : ""}] ${text}`;
}

export function parseProgressLine(line: string): ProgressLine | undefined {
  const [, subject, mark, text] = /^\[([\w.-]+)(, planned)?\] (.+)$/.exec(line.trim()) ?? [];
  return subject && text ? { subject, text, isPlanned: mark !== undefined } : undefined;
}
