/** What the CLI's progress lines and previews must know of a platform's resources. */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type
export interface Reviewer {}
