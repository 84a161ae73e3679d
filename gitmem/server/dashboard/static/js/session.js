// Who is signed in. The server decides what is allowed; this only hides what would be refused.

/** The reply of `/api/me`. */
export const me = {};

export const isOperator = () => me.role === "operator";
export const isPerson = () => isOperator() || me.role === "member";
export const isKnown = () => me.role !== "guest";
export const mayWrite = (path = "") => isKnown() && !path.startsWith("@kb-");
