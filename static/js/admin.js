import "./time_zone.js";

// Django gives no label to a field that is edited in a list.
for (const field of document.querySelectorAll("#result_list td input[type=number]")) {
  const heading = field.closest("table").rows[0].cells[field.closest("td").cellIndex];
  field.setAttribute("aria-label", heading.textContent.trim());
}
