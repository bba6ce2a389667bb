// Encodes and decodes Gödel numbers, and shows the derivation.
import { signal } from "@preact/signals";
import { FilePlus } from "lucide-preact";
import { Button } from "../../components/Button";
import { ErrorMessage, MessageParagraph } from "../../components/Message";
import { TYPING_DEBOUNCE_MS, useQuery } from "../../components/queries";
import { Select } from "../../components/Select";
import { TextField } from "../../components/TextField";
import { findMachineByName, MACHINES } from "../../machines";
import { sendRequest } from "../../runtime/python";
import { workspace } from "../../workspace/workspace";
import { getActiveDescriptor } from "../state";

const TASKS = {
  encode: "Encode",
  codes: "Encode as a list of codes",
  program: "Decode a program",
  instruction: "Decode an instruction",
  list: "Decode a list",
  pair: "Decode a pair <<x, y>>",
  pair0: "Decode a pair <x, y>",
};

const task = signal<keyof typeof TASKS>("encode");
const encoderInput = signal("");
const decoderInput = signal("");
const DECODED_FILE_NAME = `decoded${MACHINES.find(({ hasGoedelNumbers }) => hasGoedelNumbers)?.extensions[0]}`;

const isEncoding = () => task.value === "encode" || task.value === "codes";

function createRequest() {
  const taskName = task.value;
  if (!isEncoding()) {
    const code = decoderInput.value.trim();
    return code
      ? async () => ({
          ...(await sendRequest("views.decode_goedel_number", code, taskName)),
          isProgram: taskName === "program",
        })
      : undefined;
  }
  const descriptor = getActiveDescriptor();
  const source =
    encoderInput.value.trim() || (findMachineByName(descriptor?.machine)?.hasGoedelNumbers && descriptor);
  return source
    ? async () => ({
        ...(await sendRequest("views.encode_goedel_number", source, taskName === "codes")),
        isProgram: false,
      })
    : undefined;
}

export function GoedelCoder() {
  const { value, errorMessage } = useQuery(createRequest, TYPING_DEBOUNCE_MS).value;
  const help = isEncoding()
    ? "Type an instruction such as `R1- -> L1, L2`, a list such as `[7, 5]`, or a pair such as `<<1, 2>>`. If this field is empty, the program in the editor is encoded."
    : "Type a number such as `786432` or `2^46*20483`, or a list of codes such as `[152, 1, 4576, 5, 0]`.";
  return (
    <>
      <div class="toolbar">
        <Select
          label="Task"
          value={task.value}
          options={TASKS}
          onChange={(selected) => (task.value = selected)}
        />
        {isEncoding() ? (
          <TextField label="What to encode" placeholder="The program in the editor" value={encoderInput} />
        ) : (
          <TextField label="The number to decode" placeholder="A number" value={decoderInput} />
        )}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it. */}
      <section class="scrolling stack padded" aria-label="Result" tabIndex={0}>
        <ErrorMessage text={errorMessage} />
        {value ? (
          <>
            <output class="result">{value.result}</output>
            {value.isProgram && (
              <div class="row">
                <Button
                  label="Open as a program"
                  icon={FilePlus}
                  variant="outlined"
                  onClick={() =>
                    workspace.importFiles([{ name: DECODED_FILE_NAME, text: `${value.result}\n` }])
                  }
                />
              </div>
            )}
            <pre class="muted derivation">{value.derivation.join("\n")}</pre>
          </>
        ) : (
          <MessageParagraph text={help} />
        )}
      </section>
    </>
  );
}
