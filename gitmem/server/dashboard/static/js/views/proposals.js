// Writes that wait for an owner.

import { change } from "../actions.js";
import { get } from "../api.js";
import { parseUnified } from "../diff/rows.js";
import { diffStat, diffTable } from "../diff/table.js";
import { h } from "../dom.js";
import { isOperator, me } from "../session.js";
import { banner, box, heading, inParts } from "../ui/blocks.js";
import { button } from "../ui/buttons.js";
import { ask, field, input } from "../ui/forms.js";
import { actor, badge, time } from "../ui/labels.js";
import { blank } from "../ui/states.js";

export default async function proposals() {
  const { proposals } = await get("proposals");
  return h(
    ".stack",
    heading("Proposals", "Nothing here is stored or recalled until its owner approves it."),
    proposals.length
      ? await inParts(proposals, card, 20)
      : box(
          null,
          blank(
            "proposal",
            "No proposals",
            "When an agent writes outside its own source, the change waits here.",
          ),
        ),
  );
}

function card(proposal) {
  const { id, writer, owner, stale } = proposal;
  const decides = isOperator() || (me.role === "member" && owner === me.name);
  const approve = () => change(`proposals/${id}/approve`, {}, "Approved and stored.");
  const header = [
    h(
      ".grow.stack.tight",
      h("h2", proposal.message.split("\n")[0]),
      h(
        ".meta",
        actor(writer),
        time(proposal.created),
        badge(proposal.source),
        h("span", `decided by ${owner}`),
        proposal.thread && h("span", `thread ${proposal.thread}`),
      ),
    ),
    h(
      ".inline",
      button(writer === me.actor ? "Withdraw" : "Reject", () => askToReject(proposal), {
        look: "danger",
      }),
      decides && button("Approve", approve, { icon: "check", look: "primary", disabled: stale }),
    ),
  ];
  const files = parseUnified(proposal.diff).map(({ path, rows }) => [
    h(".row", h("span.mono.grow", path), diffStat(rows)),
    diffTable(rows),
  ]);
  const outdated = "The page has changed since this was proposed, so it can only be rejected.";
  return box(header, stale && h(".padded", banner("warning", outdated)), files);
}

function askToReject({ id, writer }) {
  const verb = writer === me.actor ? "Withdraw" : "Reject";
  const submit = ({ message }) =>
    change(`proposals/${id}/reject`, { message }, "Proposal dropped.");
  ask(
    { title: `${verb} this proposal?`, verb, look: "danger", submit },
    field("Reason (optional)", input("message"), "It is kept in the history."),
  );
}
