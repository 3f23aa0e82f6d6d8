//! For speed, a search by role or by label tests only the elements that a CSS selector picks out
//! as candidates. These tests show that no match is lost that way: a search finds no more after
//! every element has been made a candidate by an attribute that changes nothing else.

use mendwright::prelude::*;

const TAGS: &str = "a abbr address area article aside audio b bdi bdo blockquote br button canvas \
    caption cite code col colgroup data datalist dd del details dfn dialog div dl dt em embed \
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr i img input ins kbd \
    label legend li main map mark math menu meter nav noscript object ol optgroup option output p \
    picture pre progress q rp rt ruby s samp search section select slot small span strong sub \
    summary sup svg table tbody td textarea tfoot th thead time tr u ul var video wbr own-field";

const ROLES: &str = "article banner blockquote button caption cell checkbox code columnheader \
    combobox complementary contentinfo definition deletion dialog document emphasis figure form \
    grid gridcell group heading img insertion link list listbox listitem main mark math meter \
    navigation none option paragraph progressbar radio region row rowgroup rowheader search \
    searchbox separator slider spinbutton status strong subscript superscript table term textbox \
    time";

/// Adds an element of each tag in `tags` to the document and to a shadow root, in several forms.
const ADD_SAMPLES: &str = r#"(body, tags) => {
    customElements.define('own-field', class extends HTMLElement { static formAssociated = true; });
    const host = body.appendChild(document.createElement('div'));
    for (const root of [body, host.attachShadow({ mode: 'open' })]) {
        const add = (parent, tag, attributes = {}) => {
            const element = parent.appendChild(document.createElement(tag));
            for (const name in attributes) element.setAttribute(name, attributes[name]);
            return element;
        };
        for (const tag of tags) {
            add(root, tag);
            add(root, tag, { href: '#', title: 'Title', multiple: '', scope: 'row', alt: '' });
            add(root, tag, { 'aria-label': 'Sample' });
            add(root, tag, { id: `for-${tag}` });
            add(root, 'label', { for: `for-${tag}` }).append('Sample');
            add(add(root, 'table', { role: 'grid' }), tag);
            add(add(root, 'ul', { role: 'presentation' }), tag);
        }
        add(root, 'datalist', { id: 'suggestions' });
        add(root, 'input', { list: 'suggestions' });
        const caption = add(root, 'span');
        caption.append('Sample');
        add(root, 'div').ariaLabelledByElements = [caption];
        for (const type of 'button checkbox file image number radio range search'.split(' '))
            add(root, 'input', { type });
    }
}"#;

/// Gives every element that lacks the attribute `name` that attribute, with an empty value.
const ADD_EMPTY_ATTRIBUTE: &str = "(body, name) => {
    const addTo = root => root.querySelectorAll('*').forEach(element => {
        element.toggleAttribute(name, true);
        if (element.shadowRoot) addTo(element.shadowRoot);
    });
    addTo(document);
}";

async fn open_samples(page: &Page) -> Result {
    page.set_content("<h1>Samples</h1>").await?;
    let tags: Vec<&str> = TAGS.split_whitespace().collect();
    page.locator("body").evaluate(ADD_SAMPLES).arg(tags).await
}

async fn counts_by_role(page: &Page) -> Result<Vec<(&'static str, usize)>> {
    let mut counts = Vec::new();
    for role in ROLES.split_whitespace() {
        counts.push((role, page.locator(format!("role={role}[include-hidden]")).count().await?));
    }
    Ok(counts)
}

#[resilient_test]
async fn a_search_by_role_misses_no_tag(page: Page) -> Result {
    open_samples(&page).await?;
    let counts = counts_by_role(&page).await?;
    assert_eq!(counts.iter().find(|(_, count)| *count == 0), None);

    page.locator("body").evaluate::<()>(ADD_EMPTY_ATTRIBUTE).arg("role").await?;
    assert_eq!(counts, counts_by_role(&page).await?);
    Ok(())
}

#[resilient_test]
async fn a_search_by_label_misses_no_tag(page: Page) -> Result {
    open_samples(&page).await?;
    let labelled = page.get_by_label("Sample");
    expect(labelled.and(page.locator("#for-own-field"))).to_have_count(2).await?;
    let count = labelled.count().await?;

    page.locator("body").evaluate::<()>(ADD_EMPTY_ATTRIBUTE).arg("aria-label").await?;
    expect(labelled).to_have_count(count).await
}
