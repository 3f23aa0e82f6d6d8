//! For speed, a search by role, label or text tests only some elements, its candidates. These tests
//! show that no match is lost that way. Each repeats a search after a change to the page that makes
//! every element a candidate and has no other effect, and must then find the same as before.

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

#[resilient_test]
async fn a_search_by_text_misses_no_element(page: Page) -> Result {
    page.set_content(
        "<p>Sa<script>0</script>ve</p> <p>Sa<style>p {}</style>ve</p> <p>Sa<!-- -->ve</p>
         <p>Sa<noscript>no</noscript>ve</p> <div><p>Sa<b>ve</b></p></div> <p>Sa&shy;ve</p>
         <div><p><input type=submit value=Save></p></div> <p>Sa<input type=button value=ve></p>
         <form><input name=textContent><input name=childNodes><div><p>Save</p></div></form>
         <div><b>ΟΔΟΣ</b>Α</div> <div><b>STRAẞE</b></div> <div><b>Cafe</b>&#x301;</div>
         <p>Th&#xe9;&#x329;</p> <div id=host></div>",
    )
    .await?;
    let expected = [("save", 9), ("οδος", 1), ("straße", 1), ("cafe", 1), ("thé", 1)];
    for has_shadow_root in [false, true] {
        if has_shadow_root {
            page.evaluate::<()>("void host.attachShadow({ mode: 'open' })").await?;
        }
        for (text, count) in expected {
            expect(page.get_by_text(text)).to_have_count(count).await?;
            expect(page.locator("body").get_by_text(text)).to_have_count(count).await?;
        }
    }
    Ok(())
}

#[resilient_test(test_id_attribute = "qa:id")]
async fn a_test_id_in_a_namespace_is_found(page: Page) -> Result {
    page.set_content("<p qa:id=total>1</p> <p id=second>2</p>").await?;
    page.evaluate::<()>("second.setAttributeNS('urn:qa', 'qa:id', 'total')").await?;
    expect(page.get_by_test_id("total")).to_have_count(2).await
}
