import { longDescribe } from "../../support/long";
import { armContract } from "./fixture";

longDescribe("on a stamp", () => armContract("azurestack.yaml", "stamp"));
