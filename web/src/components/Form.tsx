import type { ComponentChildren } from "preact";

interface Props {
  class: string;
  onSubmit(): unknown;
  children: ComponentChildren;
}

/** A form that calls `onSubmit` in place of navigating. */
export function Form({ onSubmit, ...rest }: Props) {
  return (
    <form
      {...rest}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
    />
  );
}
