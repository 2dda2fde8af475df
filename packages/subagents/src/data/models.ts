export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;

export const fullName = ({ provider, id }: { provider: string; id: string }): string => `${provider}/${id}`;
