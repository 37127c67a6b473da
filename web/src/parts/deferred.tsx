import type { ComponentType } from "preact";
import { useEffect, useState } from "preact/hooks";
import { Failure, Loading } from "./states";

/** A component whose code is fetched at its first use, so that the first screen need not wait. */
export function deferred<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  let Real: ComponentType<Props> | undefined;
  return (props: Props) => {
    const [outcome, setOutcome] = useState<{ error?: unknown }>({});
    useEffect(() => {
      if (Real) return;
      load().then(
        (loaded) => {
          Real = loaded;
          setOutcome({});
        },
        (error) => setOutcome({ error }),
      );
    }, []);
    if (Real) return <Real {...props} />;
    return outcome.error ? (
      <Failure error={outcome.error} retry={() => location.reload()} />
    ) : (
      <Loading />
    );
  };
}
