/** Reads gRPC's status, and the details in its trailer. */

import { fromBinary } from "@bufbuild/protobuf";
import { anyUnpack } from "@bufbuild/protobuf/wkt";
import { type StatusObject, status as statusCodes } from "@grpc/grpc-js";
import { type Code, type ErrorDetails, errorOf, type NotelithError } from "./errors.js";
import { ErrorInfoSchema, StatusSchema } from "./gen/google/rpc/status_pb.js";
import { FindingSchema } from "./gen/v1.js";

const DOMAIN = "notelith.dev";

export function fromStatus(status: StatusObject, address: string): NotelithError {
  const code = (statusCodes[status.code] ?? "UNKNOWN") as Code;
  const details = detailsOf(status.metadata.get("grpc-status-details-bin")[0]);
  // gRPC's own messages do not always say which server they are about.
  const message = details.reason ? status.details : `${address}: ${status.details || code}`;
  return errorOf(code, message, details);
}

function detailsOf(trailer: string | Buffer | undefined): ErrorDetails {
  if (!(trailer instanceof Uint8Array)) return {};
  try {
    const { details } = fromBinary(StatusSchema, trailer);
    const findings = details.flatMap((detail) => anyUnpack(detail, FindingSchema) ?? []);
    const info = details
      .map((detail) => anyUnpack(detail, ErrorInfoSchema))
      .find((each) => each?.domain === DOMAIN);
    return info ? { reason: info.reason, metadata: info.metadata, findings } : { findings };
  } catch (cause) {
    // A damaged trailer must not hide the code and the message.
    return { cause };
  }
}
