// Conversions between bytes and Base64.
import { strFromU8, strToU8 } from "fflate";

export const toBase64 = (bytes: ArrayBuffer) => btoa(strFromU8(new Uint8Array(bytes), true));
export const fromBase64 = (text: string) => strToU8(atob(text), true) as Uint8Array<ArrayBuffer>;
