// The look of a PDF. The document's own markup follows this file.
#let about = json("book.json")
#let formulas = json(bytes(sys.inputs.formulas))
#let is-cjk = about.language in ("zh", "ja")
#let script = if about.language == "ja" { "JP" } else if about.language == "ko" { "KR" } else { "SC" }
#let cjk-sans = ("Noto Sans CJK " + script, "PingFang SC", "Microsoft YaHei", "WenQuanYi Micro Hei")
#let cjk-serif = ("Noto Serif CJK " + script, "Songti SC", "SimSun") + cjk-sans
// Chinese has quotation marks and dashes of its own width.
#let latin = if is-cjk { (name: "Libertinus Serif", covers: "latin-in-cjk") } else { "Libertinus Serif" }
#let symbols = ("Noto Color Emoji", "Apple Color Emoji", "Segoe UI Emoji", "DejaVu Sans", "DejaVu Sans Mono")
#let shade = rgb("f4f3ee")

#let scene-break = block(width: 100%, above: 1.8em, below: 1.8em, align(center, line(length: 20%, stroke: 0.5pt + luma(120))))
#let reference(body) = block({
  set par(first-line-indent: 0pt, hanging-indent: 2em, justify: false)
  body
  parbreak()
})
#let link-within(name, body) = context if query(label(name)).len() == 1 { link(label(name), body) } else { body }
#let plate(body) = block(width: 100%, align(center, body))
#let picture(name, width, description) = box(layout(space => {
  image(name, width: calc.min(width, space.width), alt: description)
}))

#let may-break = h(0.001pt)
#let small-table(body) = {
  set text(size: 8.5pt)
  set table(inset: 3pt)
  body
}

// A formula has no `#`, and without `std` it can name nothing but mathematics.
#let joined(parts) = parts.pos().join($,$)
#let formula-scope = (
  std: none,
  boxed: (..parts) => box(stroke: 0.5pt, inset: 3pt, math.equation(math.display(joined(parts)))),
  phantom: (..parts) => hide(joined(parts)),
  gap: size => h(float(if type(size) == str { size } else { size.text }) * 1em),
)
#let formula(number) = {
  let (source, code, block) = formulas.at(number)
  if code == none { return raw(source, block: block) }
  let equation = math.equation(block: block, eval(code, mode: "math", scope: formula-scope).body)
  if not block { return equation }
  layout(space => {
    let (width,) = measure(equation)
    let factor = space.width / calc.max(width, 1pt)
    if factor >= 1 { return std.block(width: 100%, equation) }
    scale(factor * 100%, reflow: true, box(width: width, equation))
  })
}

#let book(body) = {
  set document(title: about.title, author: if about.author == "" { () } else { about.author })
  set page(paper: about.paper, margin: 25mm)
  set text(font: (latin,) + cjk-serif + ("Libertinus Serif",) + symbols, size: if is-cjk { 11pt } else { 12pt })
  set text(lang: about.language, region: about.region)
  set smartquote(enabled: false)
  let leading = if is-cjk { 0.95em } else { 0.7em }
  let indent = if is-cjk { (amount: 2em, all: true) } else if about.is-book { 1.4em } else { 0pt }
  set par(justify: true, leading: leading, spacing: if indent == 0pt { 1.3em } else { leading }, first-line-indent: indent)
  set block(spacing: 1.3em)

  show heading: set text(font: (latin,) + cjk-sans + symbols, hyphenate: false)
  show heading: set par(justify: false, first-line-indent: 0pt)
  show heading: set block(above: 1.7em, below: 1em)
  show heading.where(level: 1): set text(size: 20pt)
  show heading.where(level: 2): set text(size: 15pt)
  show heading.where(level: 3): set text(size: 13pt)
  // Chinese fonts have no italics.
  show emph: set text(font: (latin, "Kaiti SC", "KaiTi") + cjk-sans + ("Libertinus Serif",) + symbols)
  show link: it => if type(it.dest) == str { text(fill: rgb("22655b"), it) } else { it }
  show math.equation: set text(font: ("New Computer Modern Math",) + cjk-serif)
  show raw: set text(font: ("DejaVu Sans Mono",) + cjk-sans + symbols)
  show raw.where(block: true): it => block(width: 100%, fill: shade, inset: 8pt, {
    set par(justify: false, first-line-indent: 0pt)
    it
  })
  // Or it would run off the page. Such a line has no colours.
  show raw.line: it => if it.text.contains(regex("[!-~]{60,}")) {
    it.text.matches(regex("\\s+|[!-~]{1,8}|[^\\s!-~]+")).map(piece => piece.text).join(may-break)
  } else { it }
  show quote.where(block: true): it => block(width: 100%, inset: (left: 1.2em, y: 0.3em), stroke: (left: 1.5pt + luma(200)), {
    set par(first-line-indent: 0pt, spacing: 1.1em)
    it.body
  })
  show selector.or(list, enum): set par(first-line-indent: 0pt)
  set list(indent: 0.6em)
  set enum(indent: 0.6em)
  show footnote.entry: set par(first-line-indent: 0pt, leading: 0.6em)
  set footnote.entry(indent: 0pt)
  show figure: set block(breakable: true)
  set table(inset: 6pt, stroke: 0.5pt + luma(185), fill: (_, row) => if row == 0 { shade })
  set table.hline(stroke: 0.5pt + luma(120))
  show table: set align(left)
  show table: set text(size: 0.92em)
  show table: set par(justify: false, first-line-indent: 0pt)
  show table.cell.where(y: 0): set text(weight: "bold")

  if about.is-book {
    if about.cover != none {
      page(margin: 0pt, image(about.cover, width: 100%, height: 100%, fit: "contain"))
    }
    page(align(center, {
      set par(justify: false, first-line-indent: 0pt)
      v(28%)
      block(text(size: 30pt, weight: "bold", hyphenate: false, about.title))
      v(2em)
      block(text(size: 16pt, about.author))
    }))
    if about.contents != none {
      set par(first-line-indent: 0pt)
      show outline.entry: set block(spacing: 0.75em)
      show outline.entry: it => {
        show footnote: none
        it
      }
      page(outline(title: about.contents, depth: 2, indent: 1.5em))
    }
  }
  set page(numbering: "1")
  counter(page).update(1)
  body
}
#let chapter = {
  pagebreak(weak: true)
  v(22mm)
}
