export const STYLE = `
:root { color-scheme: light dark;
	--page: light-dark(#fff, #0d1117); --panel: light-dark(#f6f8fa, #161b22); --rule: light-dark(#d8dee4, #30363d);
	--text: light-dark(#1f2328, #e6edf3); --dim: light-dark(#59636e, #9198a1) }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 920px; margin: 2rem auto; padding: 0 1rem;
	background: var(--page); color: var(--text); overflow-wrap: anywhere; font-variant-numeric: tabular-nums }
h1 { font-size: 1.5rem } h2 { margin: 2.25rem 0 .25rem; font-size: 1.15rem }
p { margin: .25rem 0 .75rem; color: var(--dim) }
.verdict { margin-bottom: .75rem; padding: .75rem 1rem; border-radius: 8px; background: var(--panel); font-size: 1.1rem }
.verdict p { margin: .25rem 0; color: inherit }

.pi { color: var(--text) } .thermos { color: light-dark(#bc4c00, #f0883e) } .tuned { color: light-dark(#0969da, #58a6ff) }
.saves { color: light-dark(#1a7f37, #4ac26b) } .loses { color: light-dark(#cf222e, #ff7b72) }

.table { overflow-x: auto }
@media (width < 860px) { .table { padding-right: 2rem; mask: linear-gradient(to left, transparent, #000 2rem) } }
table { border-collapse: collapse; width: 100%; margin-top: .75rem; font-size: 13px; white-space: nowrap }
th, td { padding: .25rem .5rem; text-align: right; border-bottom: 1px solid var(--rule) }
tr > :first-child { position: sticky; left: 0; padding-left: 0; background: var(--page); text-align: left }
dl { display: grid; grid-template-columns: max-content 1fr; gap: .15rem 1rem; font-size: 13px }
dt { font-weight: 600 } dd { margin: 0; color: var(--dim) }

svg { width: 100%; overflow: visible }
text { font-size: 12px; fill: var(--dim); dominant-baseline: central }
.up { text-anchor: end } .across { text-anchor: middle } .grid { stroke: var(--rule) }
.cost { padding: 0 134px 0 60px }
.dot line { stroke: currentColor; stroke-opacity: .35 } .dot :is(circle, text) { fill: currentColor }
.dot.pi circle { fill: none; stroke: currentColor; stroke-width: 2 } .dot.pi text { font-weight: bold }
.contexts { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(340px, 100%), 1fr)); gap: 1rem 1.5rem; margin-top: .75rem }
figure { display: grid; align-content: space-between; margin: 0; padding-left: 46px }
figcaption { margin-left: -46px; font-size: 13px }
path { fill: none; stroke: currentColor; stroke-width: 4; stroke-opacity: .6; vector-effect: non-scaling-stroke }
path.pi { stroke-width: 1.25; stroke-opacity: 1; stroke-dasharray: 4 2 }
.break { fill: var(--rule); fill-opacity: .6 }

details { padding: .5rem 0; border-top: 1px solid var(--rule) }
summary { cursor: pointer } summary small { display: block; margin-left: 1.1em; color: var(--dim) }`;
