title: The Coercivity Gap
author: the course's contributors
only_build_toc_files: true
exclude_patterns: [".*", "lib", "tests", "docs", "benchmarks", "assignments", "grading", "private", "submissions"]

# coursetools.outputs runs the pages, in parallel and with a cache that knows about lib/.
execute:
  execute_notebooks: "off"
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

# Left empty on purpose: the address is course_repository, below.
repository:
  url: ""

bibtex_bibfiles: [book/references.bib]

sphinx:
  recursive_update: true
  extra_extensions:
    - sphinx_proof
    - sphinx_exercise
    - coursetools.site
  config:
    # The public address of this repository, https://HOST/OWNER/NAME, which turns on the Binder
    # buttons. GitHub Actions finds it without this setting.
    course_repository: ""
    language: en
    nb_custom_formats:
      .md: [coursetools.outputs.read, {}, false]
    nb_render_markdown_format: myst
    myst_dmath_double_inline: true
    myst_heading_anchors: 3
    # The Tab key would otherwise stop at each of a chapter's hundreds of formulas.
    mathjax3_config: {options: {menuOptions: {settings: {inTabOrder: false}}}}
    bibtex_reference_style: author_year_round
    bibtex_default_style: plain
    numfig_format: {figure: "Figure %s"}
    math_eqref_format: "({number})"
    prf_realtyp_to_countertyp:
      assumption: theorem
      conjecture: theorem
      corollary: theorem
      definition: theorem
      example: theorem
      lemma: theorem
      observation: theorem
      proposition: theorem
      remark: theorem
    html_static_path: [book/_static]
    html_css_files: [course.css]
    html_js_files: [course.js]
    html_show_copyright: false
    html_copy_source: false
    html_context: {default_mode: auto}
    html_theme_options:
      navbar_persistent: []
      home_page_in_toc: false  # the title above it leads there
      collapse_navbar: true
      max_navbar_depth: 1
      use_download_button: false
      use_fullscreen_button: false
