// Tells the server in which zone to show times.
const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
// biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API needs https.
document.cookie = `cocreate_time_zone=${timeZone}; path=/; max-age=${400 * 24 * 3600}; samesite=lax`;
