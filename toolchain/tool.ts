import type { Way } from "./ways";

export interface Tool {
  name: string;
  /** Part of its folder's name, so a new pin is a new install. */
  version: string;
  /** The tool counts as installed when all of these programs are found. */
  programs: string[];
  /** Further programs to link, if the install has them. */
  companions?: string[];
  /** Whether it is installed somewhere else than on PATH. */
  isInstalledElsewhere?: () => boolean;
  ways: Way[];
  /** How to install it by hand. */
  help: string;
  /** Said once, after it was installed. */
  note?: string;
}
