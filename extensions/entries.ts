// Reading the session's new entries. Pi sends no event when one is appended.

import { change, field, taskMessage } from "./facts.ts";
import type { Producer } from "./producer.ts";

export class EntryScanner {
  /** A result stored while Pi was idle is news once; those from before this session began are not. */
  private nextMessage: number;
  /** Evidence is too large to keep for a replay, so each new producer has it read out from the start. */
  private nextEvidence = 0;

  constructor(alreadyStored: number) {
    this.nextMessage = alreadyStored;
  }

  rewindEvidence(): void {
    this.nextEvidence = 0;
  }

  /** Returns false if the producer has no room for all of the evidence yet. */
  scan(entries: readonly unknown[], producer: Producer): boolean {
    for (; this.nextMessage < entries.length; this.nextMessage++) {
      const entry = entries[this.nextMessage];
      if (field(entry, "type") === "custom_message") producer.send(taskMessage(entry));
    }
    for (; this.nextEvidence < entries.length; this.nextEvidence++) {
      if (!producer.hasRoom()) return false;
      const entry = entries[this.nextEvidence];
      if (field(entry, "type") === "custom") producer.sendOnce(change(entry));
    }
    return true;
  }
}
