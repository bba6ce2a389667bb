// Names a location in a program for the user.
import type { FileLocation } from "../runtime/protocol";

export const formatLocation = ({ address, range }: FileLocation) => address ?? `line ${range[0] + 1}`;
